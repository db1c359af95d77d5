# Countries and their regions, which the rule judge needs to tell a qualified place ("Boston,
# Massachusetts") from a list ("Finland, Russia"). The bundled rules' countries count too.
regions:
  United States: [Alabama, Alaska, Arizona, Arkansas, California, Colorado, Connecticut, Delaware,
    Florida, Georgia, Hawaii, Idaho, Illinois, Indiana, Iowa, Kansas, Kentucky, Louisiana, Maine,
    Maryland, Massachusetts, Michigan, Minnesota, Mississippi, Missouri, Montana, Nebraska, Nevada,
    New Hampshire, New Jersey, New Mexico, New York, North Carolina, North Dakota, Ohio, Oklahoma,
    Oregon, Pennsylvania, Rhode Island, South Carolina, South Dakota, Tennessee, Texas, Utah, Vermont,
    Virginia, Washington, West Virginia, Wisconsin, Wyoming, District of Columbia,
    AL, AK, AZ, AR, CA, CO, CT, DC, DE, FL, GA, HI, ID, IL, IN, IA, KS, KY, LA, ME, MD, MA, MI, MN, MS,
    MO, MT, NE, NV, NH, NJ, NM, NY, NC, ND, OH, OK, OR, PA, RI, SC, SD, TN, TX, UT, VT, VA, WA, WV, WI, WY]
  United Kingdom: [England, Scotland, Wales, Northern Ireland]
  Canada: [Alberta, British Columbia, Manitoba, Nova Scotia, Ontario, Quebec, Saskatchewan]
  Australia: [New South Wales, Queensland, South Australia, Tasmania, Victoria, Western Australia]
  China: [Guangdong, Hunan, Sichuan, Tibet, Zhejiang]
  India: [Gujarat, Maharashtra, Punjab, Uttar Pradesh]
  France: [Corsica]
  Germany: [Bavaria]
  Italy: [Sicily, Tuscany]
  Spain: [Catalonia]
countries: [Equatorial Guinea, Guinea-Bissau, Papua New Guinea, North Macedonia, American Samoa,
  Albania, Angola, Antigua and Barbuda, Armenia, Azerbaijan, Bahrain,
  Bosnia and Herzegovina, Botswana, Cameroon, Chad, Costa Rica, Croatia, Cyprus, Czech Republic,
  Estonia, Guatemala, Haiti, Honduras, Jamaica, Kuwait, Kyrgyzstan, Laos, Latvia, Lebanon, Lithuania,
  Luxembourg, Madagascar, Mali, Malta, Moldova, Mozambique, Namibia, Nicaragua, Oman, Panama, Qatar,
  Rwanda, Senegal, Serbia, Slovakia, Slovenia, Somalia, South Sudan, Soviet Union, Sri Lanka, Taiwan,
  Tajikistan, Trinidad and Tobago, Tunisia, Turkmenistan, United Arab Emirates, Uzbekistan, Yemen,
  Yugoslavia, Zambia, Zimbabwe]
# Cities whose bare name means the famous one: "London, Ontario" is not "London".
famous cities:
  Australia: [Melbourne, Perth, Sydney]
  Austria: [Vienna]
  Belgium: [Brussels]
  Brazil: [Rio de Janeiro]
  China: [Beijing, Canton, Shanghai]
  Cuba: [Havana]
  Denmark: [Copenhagen]
  Egypt: [Alexandria, Cairo]
  France: [Lyon, Marseille, Paris, Versailles]
  Germany: [Berlin, Bremen, Dresden, Frankfurt, Hamburg, Hanover, Munich]
  Greece: [Athens]
  India: [Delhi]
  Iraq: [Baghdad]
  Ireland: [Dublin]
  Italy: [Florence, Genoa, Milan, Naples, Rome, Turin, Venice]
  Netherlands: [Amsterdam, Rotterdam]
  New Zealand: [Wellington]
  Norway: [Bergen, Oslo]
  Peru: [Lima]
  Philippines: [Manila]
  Poland: [Warsaw]
  Portugal: [Lisbon]
  Czech Republic: [Prague]
  Russia: [Moscow, Saint Petersburg]
  Spain: [Barcelona, Madrid]
  Sweden: [Stockholm]
  Switzerland: [Bern, Geneva, Zurich]
  Canada: [Montreal, Ottawa, Toronto, Vancouver]
  United Kingdom: [Belfast, Edinburgh, Glasgow, Liverpool, London, Manchester]
  United States: [Boston, Houston]
